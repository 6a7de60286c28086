"""The editor's files as sources, and places in them as the protocol counts them."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from attrs import frozen
from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import Workspace

from genc.dsl.source import Location, Source
from genc.runtime.files import specs_in


@frozen
class Documents:
    workspace: Workspace

    def source(self, uri: str) -> Source:
        document = self.workspace.get_text_document(uri)
        return Source(document.path, document.source.replace("\r\n", "\n").replace("\r", "\n"))

    def open_sources(self) -> dict[Path, Source]:
        """What the editor holds, saved or not."""
        return {path: self.source(uri) for path, uri in self._open_uris().items()}

    def specs(self) -> list[Path]:
        """Every spec that is open, or in the workspace's folders."""
        folders = [Path(folder) for uri in self._folder_uris() if (folder := to_fs_path(uri))]
        found = (path.resolve() for folder in folders for path in specs_in(folder))
        return list(dict.fromkeys([*self._open_uris(), *found]))

    def uri(self, source: Source) -> str:
        path = Path(source.name).resolve()
        return self._open_uris().get(path) or path.as_uri()

    def offset(self, source: Source, position: types.Position) -> int:
        if position.line >= len(source.lines):
            return len(source.text)
        line = source.lines[position.line]
        units = accumulate(map(self.workspace.position_codec.client_num_units, line))
        return source.line_starts[position.line] + bisect_right(list(units), position.character)

    def range(self, at: Location) -> types.Range:
        return types.Range(self._position(at.source, at.start), self._position(at.source, at.end))

    def location(self, at: Location) -> types.Location:
        return types.Location(self.uri(at.source), self.range(at))

    def _position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        before = source.lines[line - 1][: column - 1]
        return types.Position(line - 1, self.workspace.position_codec.client_num_units(before))

    def _open_uris(self) -> dict[Path, str]:
        documents = self.workspace.text_documents.values()
        return {Path(document.path).resolve(): document.uri for document in documents}

    def _folder_uris(self) -> list[str]:
        return list(self.workspace.folders) or list(filter(None, [self.workspace.root_uri]))
