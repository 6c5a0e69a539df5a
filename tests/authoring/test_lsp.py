"""`vhd lsp` as a process, driven by pygls's client."""

import asyncio
import sys

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.helpers import EXAMPLES, ROOT
from vhd.lsp.document import Document

SOURCE = (
    (EXAMPLES / "inventory.vhd")
    .read_text()
    .replace('2) "charged on any day with an order', '2) "fee')
)
URI = "file:///nowhere/inventory.vhd"
FILE = types.TextDocumentIdentifier(URI)


class Editor:
    def __init__(self, loop):
        self.wait = lambda job: loop.run_until_complete(asyncio.wait_for(job, 60))
        self.client, self.published = LanguageClient("test", "1"), asyncio.Queue()
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )
        self.text, self.version = "", 0

    async def start(self):
        await self.client.start_io(sys.executable, "-m", "vhd", "lsp", "--stdio", cwd=ROOT)
        await self.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        self.client.initialized(types.InitializedParams())
        item = types.TextDocumentItem(URI, "vhd-play", 0, "")
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self.published.get()

    async def quit(self):
        await self.client.shutdown_async(None)
        self.client.exit(None)
        await self.client.stop()

    def type(self, text):
        """Replaces the text, and returns its diagnostics."""

        async def change():
            self.text, self.version = text, self.version + 1
            named = types.VersionedTextDocumentIdentifier(version=self.version, uri=URI)
            whole = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(named, [whole]))
            return await self.published.get()

        published = self.wait(change())
        assert published.version == self.version
        return list(published.diagnostics)

    def at(self, marked):
        """The position of the | in a piece of the text, in UTF-16 units."""
        before = self.text[: self.text.index(marked.replace("|", "")) + marked.index("|")]
        rows = before.split("\n")
        return types.Position(len(rows) - 1, len(rows[-1].encode("utf-16-le")) // 2)

    def ask(self, question, params):
        async def request():
            return await getattr(self.client, f"text_document_{question}_async")(params)

        return self.wait(request())

    def hover(self, marked):
        found = self.ask("hover", types.HoverParams(FILE, self.at(marked)))
        return found and found.contents.value

    def definition(self, marked):
        found = self.ask("definition", types.DefinitionParams(FILE, self.at(marked)))
        return found and found.range.start

    def completions(self, marked):
        found = self.ask("completion", types.CompletionParams(FILE, self.at(marked)))
        return {item.label for item in found}

    def format(self):
        options = types.FormattingOptions(tab_size=4, insert_spaces=True)
        return list(self.ask("formatting", types.DocumentFormattingParams(FILE, options)))


@pytest.fixture(scope="module")
def editor():
    with asyncio.Runner() as runner:
        editor = Editor(runner.get_loop())
        editor.wait(editor.start())
        yield editor
        editor.wait(editor.quit())


def test_diagnostics_come_and_go_with_the_text(editor):
    [error] = editor.type(SOURCE.replace("margin[p] * sold", "margn[p] * sold"))
    assert error.range == types.Range(editor.at("|margn"), editor.at("margn|"))
    assert error.severity == types.DiagnosticSeverity.Error
    assert "did you mean margin?" in error.message
    [warning] = editor.type(SOURCE.replace(' "trading days"', ""))
    assert warning.severity == types.DiagnosticSeverity.Warning
    assert editor.type(SOURCE) == []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_positions_are_in_the_editors_units(editor, ending):
    source = SOURCE.replace("the truck carries at most {truck}", "🛒🛒\u2028 {truck} or {trick}")
    [error] = editor.type(source.replace("\n", ending))
    assert error.range == types.Range(editor.at("|trick"), editor.at("trick|"))
    assert editor.definition("{truck|} or") == editor.at("param |truck")


def test_hover_tells_the_declaration_and_its_routes(editor):
    editor.type(SOURCE)
    text = editor.hover("on_hand, de|mand")
    assert "hidden param demand[Product, Day]: int" in text
    assert "units that customers want" in text
    assert "the probe `audit` reveals it" in text
    assert "let sold: int" in editor.hover("* so|ld")
    assert "order(qty[Product]: int)" in editor.hover("default or|der")
    assert "both included" in editor.hover("rand|int(0, 4)")
    assert "redrawn" in editor.hover("ad|mit")
    assert editor.hover('"stocked pro|ducts"') is None


def test_definition_follows_scopes(editor):
    editor.type(SOURCE.replace("costs += setup", "costs += (setup"))
    for use, declaration in {
        "margin[|p]": "for |p in Product:",
        "forecast[|p, t]) for": "for |p in Product])",
        "demand[|p, :]": "audit(|p:",
        "sum(|qty) <=": "order(|qty",
        "for t in D|ay:": "set |Day",
        "large: |Product": "set |Product",
        "default ord|er": "action |order",
    }.items():
        assert editor.definition(use) == editor.at(declaration), use
    assert editor.definition("m|in(stock") is None


def test_references(editor):
    editor.type(SOURCE)
    params = types.ReferenceParams(types.ReferenceContext(False), FILE, editor.at("param |truck"))
    found = [place.range.start for place in editor.ask("references", params)]
    assert found == [editor.at("<= |truck"), editor.at("{|truck}")]


def test_completion_offers_what_is_in_scope_on_an_unfinished_line(editor):
    editor.type(SOURCE.replace("= on_hand - sold", "= min(on_hand, "))
    inside = editor.completions("= min(on_hand, |\n")
    assert {"on_hand", "sold", "p", "t", "qty", "demand", "Day", "argmin", "if"} <= inside
    assert {"t", "stock"} == editor.completions("[min(2, |f") & {"t", "stock", "qty", "sold"}
    assert editor.completions("default |order") == {"order"}
    assert editor.completions("at most {|truck") == {
        "truck",
        "shelf",
        "setup",
        "sales",
        "costs",
        "t",
    }
    assert editor.completions("the truck |carries at") == set()


def test_formatting(editor):
    editor.type(SOURCE.replace("    ", "  ").replace(" = ", "=").rstrip())
    [edit] = editor.format()
    assert edit.new_text == SOURCE
    assert edit.range == types.Range(types.Position(0, 0), editor.at("for p in Product])|"))
    for untouched in (SOURCE, SOURCE.replace("    ", "  ") + "("):
        editor.type(untouched)
        assert editor.format() == []


def test_vhdl_gets_one_diagnostic(editor):
    [error] = editor.type("library ieee;\nentity gate is\nend gate;\n")
    assert "VHDL" in error.message


def test_a_description_stays_text_in_a_hover():
    document = Document('family f\nset Item = 2 "![x](y) <b>"\n')
    assert document.hover(2, 6).endswith(r"\!\[x\](y) \<b\>")


def test_every_question_has_an_answer_while_a_spec_is_typed():
    for end in range(0, len(SOURCE), 23):
        document = Document(SOURCE[:end])
        place = len(document.rows), len(document.rows[-1]) + 1
        assert all(found.line <= place[0] for found in document.diagnostics())
        for question in (document.hover, document.definition, document.completions):
            question(*place)
            question(place[0] + 5, 1)
