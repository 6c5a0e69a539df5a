"""The Language Server Protocol's side of `Document`."""

from functools import lru_cache
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from vhd.compiler.errors import Span, VhdError
from vhd.compiler.syntax.formatter import format_source
from vhd.lsp.document import Document

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
ICONS = {
    "set": types.CompletionItemKind.Enum,
    "member": types.CompletionItemKind.EnumMember,
    "param": types.CompletionItemKind.Constant,
    "action": types.CompletionItemKind.Method,
    "function": types.CompletionItemKind.Function,
    "keyword": types.CompletionItemKind.Keyword,
}

# Whole texts, since pygls would apply an edit by lines that also end at U+2028 and a form feed.
server = LanguageServer("vhd", version("vhd-play"), types.TextDocumentSyncKind.Full)
_analysed = lru_cache(maxsize=32)(Document)


def _document(uri: str) -> Document:
    return _analysed(server.workspace.get_text_document(uri).source)


def _place(document: Document, position: types.Position) -> tuple[int, int]:
    row = "".join(document.rows[position.line : position.line + 1])
    on_row = types.Position(0, position.character)
    codec = server.workspace.position_codec
    return position.line + 1, codec.position_from_client_units([row + "\n"], on_row).character + 1


def _range(document: Document, span: Span) -> types.Range:
    def position(line: int, column: int) -> types.Position:
        before = document.rows[line - 1][: column - 1]
        return types.Position(line - 1, server.workspace.position_codec.client_num_units(before))

    return types.Range(position(span.line, span.column), position(span.end_line, span.end_column))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    _publish(params.text_document.uri, params.text_document.version)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    _publish(params.text_document.uri, params.text_document.version)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    cleared = types.PublishDiagnosticsParams(params.text_document.uri, [])
    server.text_document_publish_diagnostics(cleared)


def _publish(uri: str, number: int) -> None:
    document = _document(uri)
    diagnostics = [
        types.Diagnostic(
            range=_range(document, found.span),
            message=f"{found.message}\n{found.hint}".strip(),
            severity=SEVERITIES[found.severity],
            source="vhd",
        )
        for found in document.diagnostics()
    ]
    server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(uri, diagnostics, number)
    )


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    document = _document(params.text_document.uri)
    text = document.hover(*_place(document, params.position))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    document = _document(uri := params.text_document.uri)
    span = document.definition(*_place(document, params.position))
    return types.Location(uri, _range(document, span)) if span else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    document = _document(uri := params.text_document.uri)
    place = _place(document, params.position)
    omitted = None if params.context.include_declaration else document.definition(*place)
    spans = (span for span in document.references(*place) if span != omitted)
    return [types.Location(uri, _range(document, span)) for span in spans]


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["{"]))
def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
    document = _document(params.text_document.uri)
    return [
        types.CompletionItem(
            label=each.label,
            kind=ICONS.get(each.kind, types.CompletionItemKind.Variable),
            detail=each.detail,
            documentation=each.help,
        )
        for each in document.completions(*_place(document, params.position))
    ]


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    document = _document(uri := params.text_document.uri)
    try:
        formatted = format_source(document.source, uri)
    except VhdError:  # the diagnostics say why
        return []
    whole = Span(1, 1, len(document.rows), len(document.rows[-1]) + 1)
    ending = "\r\n" if "\r\n" in document.text else "\n"
    edit = types.TextEdit(_range(document, whole), formatted.replace("\n", ending))
    return [edit] if formatted != document.source else []
