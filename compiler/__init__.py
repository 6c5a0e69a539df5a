"""The compiler: parse, check, emit. `compile_source` is the runtime's one way in."""

from vhd.compiler.errors import CompileError, Diagnostic


def compile_source(source: str, path: str) -> dict[str, str]:
    """The artifacts of a spec, by file name. `path` appears only in diagnostics."""
    # Imported here, so that a run served from the cache loads neither Lark nor Jinja.
    from vhd.compiler.check import check_source
    from vhd.compiler.emit import emit

    family = check_source(source, path)
    try:
        artifacts = emit(family)
        for name, text in artifacts.items():
            if name.endswith(".py"):
                compile(text, name, "exec")
    except (SyntaxError, RecursionError, MemoryError) as error:
        if isinstance(error, SyntaxError) and "too many" not in error.msg:
            raise
        message = "the spec nests too deeply for Python to run its compiled form"
        hint = "flatten the deepest blocks, and name parts of the deepest expressions"
        raise CompileError([Diagnostic(family.span, message, hint)], path, source) from None
    return artifacts
