"""Drives one `genc lsp` process over standard input and output, as an editor does."""

import asyncio
import sys

import pytest

pytest.importorskip("pygls")

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

SERVE = "import sys; from genc.cli.main import main; sys.exit(main(['lsp']))"
CURSOR = "¦"


class Editor:
    def __init__(self, folder):
        self.folder, self.uris = folder, set()
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("test", "1")
        self.published, self.version = {}, 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def remember(params):
            self.published[params.uri, params.version] = params.diagnostics

        self.wait(self.client.start_io(sys.executable, "-c", SERVE))
        hello = types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri())
        self.wait(self.client.initialize_async(hello))
        self.client.initialized(types.InitializedParams())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, 60))

    def type(self, text, name="main.gen"):
        """Opens or changes a file without saving it, and puts the cursor at the mark."""
        self.uri, self.version = (self.folder / name).as_uri(), self.version + 1
        self.document = types.TextDocumentIdentifier(self.uri)
        lines = text.partition(CURSOR)[0].split("\n")
        self.position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        self.text = text.replace(CURSOR, "")
        if self.uri in self.uris:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(self.text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(self.uri, "gen", self.version, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.uris.add(self.uri)
        return self

    def diagnostics(self):
        async def published():
            while (self.uri, self.version) not in self.published:
                await asyncio.sleep(0.02)
            return self.published[self.uri, self.version]

        return self.wait(published())

    def ask(self, method, params, **more):
        request = getattr(self.client, f"text_document_{method}_async")
        return self.wait(request(params(text_document=self.document, **more)))

    def definition(self):
        found = self.ask("definition", types.DefinitionParams, position=self.position)
        return found and (found.uri.rpartition("/")[2], str(found.range))

    def hover(self):
        return self.ask("hover", types.HoverParams, position=self.position).contents.value

    def completions(self):
        found = self.ask("completion", types.CompletionParams, position=self.position)
        return {item.label for item in found}

    def rename(self, name):
        """The new text of each file that changes."""
        edit = self.ask("rename", types.RenameParams, position=self.position, new_name=name)
        renamed = {}
        for uri, edits in edit.changes.items():
            file = uri.rpartition("/")[2]
            lines = (self.text if uri == self.uri else (self.folder / file).read_text()).split("\n")
            for each in reversed(edits):
                start, end = each.range.start, each.range.end
                line = lines[start.line]
                lines[start.line] = line[: start.character] + each.new_text + line[end.character :]
            renamed[file] = "\n".join(lines)
        return renamed

    def reset(self):
        while self.uris:
            document = types.TextDocumentIdentifier(self.uris.pop())
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))
        for path in self.folder.iterdir():
            path.unlink()

    def quit(self):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("my specs"))
    yield editor
    editor.quit()


@pytest.fixture
def editor(session):
    yield session
    session.reset()


def test_diagnostics_follow_the_typing(editor):
    [found] = editor.type('# a\r\nstart = "😀" cty\r\ncity = "Rome"').diagnostics()[:1]
    assert (found.code, str(found.range)) == ("unknown-name", "1:13-1:16")
    assert found.severity == types.DiagnosticSeverity.Error
    assert "did you mean `city`" in found.message
    assert not editor.type('start = "😀" city\ncity = "Rome"').diagnostics()


def test_a_mistake_in_a_used_file_links_to_it(editor):
    (editor.folder / "words.gen").write_text('\ncity = "Rome')
    [found] = editor.type('use "words.gen"\nstart = city').diagnostics()
    place = found.related_information[0].location
    assert (place.uri, place.range.start.line) == ((editor.folder / "words.gen").as_uri(), 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('start = "😀 {ci¦ty}"\ncity = "Rome"', ("main.gen", "1:0-1:4")),
        ('start = x:city "{x¦}"\nx = "a"\ncity = "Rome"\nbroken = (', ("main.gen", "0:8-0:9")),
        ('use "words.gen" as w\nstart = w.to¦wn', ("words.gen", "1:0-1:4")),
        ('start = say(wh¦o="a")\nsay(who) = who', ("main.gen", "1:4-1:7")),
        ('start = "plain te¦xt"', None),
    ],
)
def test_go_to_definition(editor, text, expected):
    editor.type('# not saved\ntown = "Ayr"', "words.gen")
    assert editor.type(text).definition() == expected


@pytest.mark.parametrize(
    ("text", "offered", "hidden"),
    [
        ('start = ci¦\ncity = "Rome"', {"city", "between", "let"}, set()),
        (
            'r(p) = o:r(1) | a:r(2) (b:r(3)) let c = 1  "{¦}" d:r(4)',
            {"p", "a", "c"},
            {"o", "b", "d"},
        ),
        ('start = for k in [¦ for e in [1]] "a"', {"e", "len"}, set()),
        ('start = ("a" | ¦\ncity = "Rome"', {"city"}, set()),
        ('use "words.gen" as w\nstart = w.¦', {"town"}, {"start", "len"}),
        ('start = "some ¦"\ncity = "Rome"', set(), {"city"}),
        ("# a ¦", set(), {"len"}),
        ("model ¦", {"lstm", "gru"}, {"len"}),
        ("train {\n  steps = 5\n  ba¦\n}", {"batch", "lr"}, {"len", "places"}),
        ("sweep { train.¦ }", {"real"}, {"hidden"}),
        ('start = "a"\nco¦', {"const", "task"}, {"len"}),
    ],
)
def test_completion(editor, text, offered, hidden):
    (editor.folder / "words.gen").write_text('town = "Ayr"')
    labels = editor.type(text).completions()
    assert offered <= labels
    assert not hidden & labels


@pytest.mark.parametrize(
    "text",
    [
        'start = §¦ "{§} {cap(§)} old" | old:§ -> old\n§ = "a"  # old\nweights { § = [1] }',
        'start = §¦:a "{§.old}" -> {old: §} | old\nold = a\na = "a" -> {old: 1}',
        'start = say(§=1)\nsay(§¦) = "{§}"',
        'const §¦ = 3\nstart = "{§}"\ntrain { steps = § * 2 }\nsweep { § = [1, 2] }',
        'seed §¦ ~ normal(2)\nstart by § = "a" | [§[0] ** 2] "b"',
        'start = §\n§¦ = "a"\ntask classify { train = sample(§, 5) }',
    ],
)
def test_rename_changes_each_use_and_nothing_else(editor, text):
    renamed = editor.type(text.replace("§", "was")).rename("now")
    assert renamed == {"main.gen": text.replace("§", "now").replace(CURSOR, "")}


def test_rename_reaches_the_files_that_use_this_one(editor):
    (editor.folder / "user.gen").write_text('use "main.gen" as m\nstart = m.city city\ncity = "b"')
    (editor.folder / "other.gen").write_text('start = city\ncity = "c"')
    assert editor.type('ci¦ty = "a"').rename("town") == {
        "main.gen": 'town = "a"',
        "user.gen": 'use "main.gen" as m\nstart = m.town city\ncity = "b"',
    }


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        ('start = a¦ b\na = "a"\nb = "b"', "b", "clash"),
        ('start = x¦:b b x\nb = "b"', "b", "clash"),
        ('start = x¦:b "{len(x)}"\nb = "b"', "len", "clash"),
        ('start = a¦\na = "a"', "where", "cannot be a name"),
        ('start¦ = "a"', "begin", "sampling begins"),
        ('start = a¦\na = "a"\nb = (a', "c", "fix the errors"),
    ],
)
def test_an_unsafe_rename_is_refused(editor, text, name, reason):
    with pytest.raises(JsonRpcException, match=reason):
        editor.type(text).rename(name)


def test_references(editor):
    editor.type('start = a a¦\na = "a"')
    context = types.ReferenceContext(include_declaration=False)
    found = editor.ask(
        "references", types.ReferenceParams, position=editor.position, context=context
    )
    assert [str(each.range) for each in found] == ["0:8-0:9", "0:10-0:11"]


def test_formatting(editor):
    options = types.FormattingOptions(tab_size=2, insert_spaces=True)
    editor.type('start="a"|b\nb="b"')
    [edit] = editor.ask("formatting", types.DocumentFormattingParams, options=options)
    assert (edit.new_text, str(edit.range)) == ('start = "a" | b\nb = "b"\n', "0:0-1:5")
    assert not editor.type("start = (").ask(
        "formatting", types.DocumentFormattingParams, options=options
    )


def test_hover_shows_the_definition_and_samples(editor):
    shown = editor.type('start = tri¦p\n# Where to.\ntrip = "to" ("Ayr" | "```")@city -> 1').hover()
    assert '# Where to.\ntrip = "to"' in shown
    assert '"to Ayr" -> 1  (city: Ayr)' in shown
    assert "``````text" in shown


def test_python_is_never_run(editor):
    witness = editor.folder / "ran"
    helper = f"open({str(witness)!r}, 'w').close()\ndef shout(s):\n    return s\n"
    (editor.folder / "helpers.py").write_text(helper)
    text = 'use python "helpers.py"\nconst c = shout("a")\nstart = a¦\na = "{c} {shout(c)}"\n'
    editor.type(text + "train { steps = len(shout(c)) }")
    assert not editor.diagnostics()
    assert "never runs" in editor.hover()
    assert "shout" in editor.completions()
    assert editor.rename("b")
    assert (
        editor.type(text.replace("¦", "").replace("shout(c)", "sh¦out(c)")).definition()[0]
        == "helpers.py"
    )
    assert not witness.exists()
