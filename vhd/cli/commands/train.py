from pathlib import Path

import click
from rich.console import Console
from rich.table import Table


@click.command("train")
@click.argument("path", metavar="RECIPE", type=click.Path(path_type=Path))
@click.option("--dataset", metavar="DIR", help="In place of the recipe's.")
@click.option("-o", "--output", metavar="DIR", help="In place of the recipe's.")
@click.option("--seed", type=int, help="In place of the recipe's.")
@click.option("--check", is_flag=True, help="Check all that needs no weights, and stop.")
def command(
    path: Path, dataset: str | None, output: str | None, seed: int | None, check: bool
) -> None:
    """Train a model on a dataset with GRPO. The same command resumes a stopped run."""
    from vhd.training import require
    from vhd.training.recipe import read_recipe

    recipe = read_recipe(path, dataset=dataset, output=output, seed=seed)
    require("train")
    from vhd.training.run import Run
    from vhd.training.vllm_server import serve_command

    run = Run(recipe)
    environments, leads = run.environments, run.config.process_index == 0
    held = sum(map(len, environments.heldout.values()))
    if leads:
        click.echo(
            f"{len(environments.training)} environments to train on, and {held} held out. The "
            f"longest prompt checked takes {run.longest_prompt:,} tokens."
        )
    if check:
        if run.config.use_vllm and run.config.vllm_mode == "server":
            click.echo(f"Start the vLLM server with\n  {serve_command(recipe, run.config)}")
        return
    table = Table("Split", "Step", "Score [95%]", "Gain over step 0 [95%, paired]", box=None)
    for split, step, score, gain in run.train():
        table.add_row(split, str(step), f"{score}", f"{gain:+.3f}" if gain else "")
    if table.rows:
        Console().print(table)
    if leads:
        click.echo(f"The trained model is in {run.folder.final}")
