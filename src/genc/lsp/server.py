"""The requests that the server answers."""

import asyncio
from contextlib import suppress
from importlib.metadata import version

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from genc.compiler.grammar import Reference
from genc.dsl.diagnostics import Diagnostic, GencError, Note
from genc.dsl.formatter import format_source
from genc.dsl.source import Location, Source
from genc.lsp import renaming
from genc.lsp.completion import complete
from genc.lsp.documents import Documents
from genc.lsp.hover import describe
from genc.lsp.names import Names
from genc.runtime.checking import check_source

_PAUSE_SECONDS = 0.2
_SEARCH_SECONDS = 0.1
"""Less than `genc check` takes to look for wrong targets, as no request is answered meanwhile."""
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}

Cursor = types.DefinitionParams | types.HoverParams | types.ReferenceParams | types.RenameParams


class Server(LanguageServer):
    edits = 0
    is_shut_down = False
    status = 0

    @property
    def documents(self) -> Documents:
        return Documents(self.workspace)

    def look_up(self, cursor: Cursor) -> tuple[Names, Reference | None]:
        source = self.documents.source(cursor.text_document.uri)
        names = Names.of(source, self.documents.open_sources())
        return names, names.reference_at(self.documents.offset(source, cursor.position))

    def specs_that_see(self, names: Names, definition: Location) -> list[Names]:
        paths, unsaved = self.documents.specs(), self.documents.open_sources()
        return [names, *renaming.specs_that_see(definition, paths, unsaved)]


# Whole texts, because pygls applies partial edits by Python's idea of a line, not the protocol's.
server = Server("genc", version("genc-lang"), types.TextDocumentSyncKind.Full)


@server.feature(types.SHUTDOWN)
def shutdown(ls: Server, _: object) -> None:
    ls.is_shut_down = True


@server.feature(types.EXIT)
def leave(ls: Server, _: object) -> None:
    """The protocol asks for status 1 unless `shutdown` came first."""
    ls.status = 0 if ls.is_shut_down else 1


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
async def check(ls: Server, _: object) -> None:
    """Checks every open spec, as one may use another, once the typing pauses."""
    ls.edits = edits = ls.edits + 1
    await asyncio.sleep(_PAUSE_SECONDS)
    for document in list(ls.workspace.text_documents.values()):
        if ls.edits != edits:
            return
        source = ls.documents.source(document.uri)
        found = check_source(source, seconds=_SEARCH_SECONDS)
        diagnostics = [_diagnostic(ls.documents, source, each) for each in found]
        ls.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        )
        await asyncio.sleep(0)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
async def close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(params.text_document.uri, [])
    )
    await check(ls, params)


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    _, reference = ls.look_up(params)
    return ls.documents.location(reference.definition) if reference else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(ls: Server, params: types.ReferenceParams) -> list[types.Location]:
    names, reference = ls.look_up(params)
    if not reference:
        return []
    specs, own = (
        ls.specs_that_see(names, reference.definition),
        ls.documents.location(reference.definition),
    )
    found = map(ls.documents.location, renaming.uses(reference.definition, specs))
    return [each for each in found if params.context.include_declaration or each != own]


@server.feature(types.TEXT_DOCUMENT_RENAME)
def rename(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    names, reference = ls.look_up(params)
    if not reference:
        return None
    specs, unsaved = ls.specs_that_see(names, reference.definition), ls.documents.open_sources()
    try:
        places = renaming.rename(reference.definition, params.new_name, specs, unsaved)
    except GencError as refusal:
        message = refusal.diagnostics[0].message
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from None
    changes: dict[str, list[types.TextEdit]] = {}
    for place in map(ls.documents.location, places):
        changes.setdefault(place.uri, []).append(types.TextEdit(place.range, params.new_name))
    return types.WorkspaceEdit(changes)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    names, reference = ls.look_up(params)
    if reference and (text := describe(names, reference.definition)):
        content = types.MarkupContent(types.MarkupKind.Markdown, text)
        return types.Hover(content, ls.documents.range(reference.at))
    return None


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(["{", "."]))
def completion(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    source = ls.documents.source(params.text_document.uri)
    offset = ls.documents.offset(source, params.position)
    return complete(source, offset, ls.documents.open_sources())


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    source = ls.documents.source(params.text_document.uri)
    with suppress(GencError):  # The diagnostics already say why it does not parse.
        if (text := format_source(source)) != source.text:
            return [types.TextEdit(ls.documents.range(Location(source, 0, len(source.text))), text)]
    return []


def _diagnostic(documents: Documents, source: Source, found: Diagnostic) -> types.Diagnostic:
    """A problem in another file is shown on the first line, with a link to its place."""
    at, notes = found.at, found.notes
    message = found.message + "".join(f"\n{note.message}" for note in notes if not note.at)
    if at and at.source is not source:
        message, notes = f"{at}: {message}", (Note(found.message, at), *notes)
    return types.Diagnostic(
        documents.range(at if at and at.source is source else source.whole_line(1)),
        f"{message}\nfix: {found.fix}" if found.fix else message,
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="genc",
        related_information=[
            types.DiagnosticRelatedInformation(documents.location(note.at), note.message)
            for note in notes
            if note.at
        ],
    )
