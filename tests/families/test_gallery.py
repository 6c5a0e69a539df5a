from scripts import gallery
from tests.families.shipped import every_family, family


@every_family
def test_the_gallery_shows_the_family_and_its_levels(name):
    text = gallery.PAGE.read_text(encoding="utf-8")
    assert f"| [{name}](#{name}) | yes |" in text, "run `python -m scripts.gallery`"
    section = text.split(f"\n## {name}\n")[1].split("\n## ")[0]
    assert [level for level in family(name).levels if f"| `{level}` |" not in section] == []


def test_a_page_holds_the_audits_figures_and_real_play():
    text = gallery.page([family("qp")], count=2)
    assert "`vhd audit NAME -n 2`" in text
    assert f"| {gallery.audit('qp', 2).probing_gain:.2f} |" in text
    assert f"optimum {family('qp').sample(0).optimum:g}, score 1.00" in text
