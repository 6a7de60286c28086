"""Random small specs, as text. Each is valid, and has few enough outcomes to enumerate."""

from hypothesis import strategies as st

# Between them, these meet every spacing rule.
WORDS = ["a", "b c", "", ",", ".", "5", "(", "'s", "n't", "n", "猫", " x", "y ", "é", "$"]
PLAIN_WORDS = ["a", "b", "c d", "", ","]


class _Writer:
    def __init__(self, draw, context_free, words):
        self.draw, self.context_free, self.words = draw, context_free, words
        self.choices_left = 5
        self.rules = []
        self.names = 0

    def one_of(self, *options):
        return self.draw(st.sampled_from(options))

    def word(self):
        return self.one_of(*self.words)

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def item(self, scope, depth):
        kinds = ["word"]
        if depth:
            kinds += ["label", "glue", "template", "call"]
        if self.choices_left > 0:
            kinds += ["between", "pick"]
            kinds += ["group", "group", "maybe", "repeat", "shuffle"] if depth else []
        if not self.context_free:
            kinds += ["echo"] * bool(scope) + ["each", "apply"] * bool(depth)
        kind = self.one_of(*kinds)
        self.choices_left -= kind in ("between", "pick", "group", "maybe", "repeat", "shuffle")
        return getattr(self, kind if kind != "word" else "string")(scope, depth - 1)

    def string(self, scope, depth):
        return f'"{self.word()}"'

    def echo(self, scope, depth):
        return self.one_of(*scope)

    def between(self, scope, depth):
        numbers = [name for name in scope if name[0] == "n"]
        return f"between(0, {self.one_of(1, 2, *numbers)})"

    def pick(self, scope, depth):
        return f'pick(["{self.word()}", {self.one_of(self.string(scope, 0), 7, "none")}])'

    def label(self, scope, depth):
        return f"({self.item(scope, depth)})@{self.one_of('x', 'y.z')}"

    def glue(self, scope, depth):
        return f"({self.item(scope, depth)} & {self.item(scope, depth)})"

    def maybe(self, scope, depth):
        return f"({self.item(scope, depth)})?"

    def separator(self):
        return self.one_of("", "", ' sep ","', ' sep "and"')

    def repeat(self, scope, depth):
        self.choices_left -= 2
        counts = self.one_of("0,2", "1,2", "2")
        return f"(({self.item(scope, depth)}){{{counts}}}{self.separator()})"

    def each(self, scope, depth):
        self.choices_left -= 2
        name = self.fresh("n")
        return f"(for {name} in [0, 1] {self.item([*scope, name], depth)}{self.separator()})"

    def shuffle(self, scope, depth):
        return f"shuffle({self.item(scope, depth)}, {self.item(scope, depth)})"

    def template(self, scope, depth):
        holes = [self.one_of(self.call([], depth), *scope) for _ in range(self.one_of(1, 2))]
        around = [self.one_of("", " ", "a ", " b", ".", "n") for _ in range(len(holes) + 1)]
        return (
            '"'
            + around[0]
            + "".join(f"{{{h}}}{a}" for h, a in zip(holes, around[1:], strict=True))
            + '"'
        )

    def call(self, scope, depth):
        name = self.fresh("r")
        fixed = self.one_of("", "", "", "fixed ")
        self.rules.append(f"{fixed}{name} = {self.alternatives([], depth)}")
        return name

    def apply(self, scope, depth):
        name, parameter = self.fresh("r"), self.fresh("p")
        self.rules.append(f"{name}({parameter}) = {self.alternatives([parameter], depth)}")
        return f"{name}({self.one_of(self.string(scope, 0), '3', *scope)})"

    def group(self, scope, depth):
        self.choices_left += 1
        return f"({self.alternatives(scope, depth)})"

    def alternatives(self, scope, depth):
        count = self.one_of(1, 2, 2, 3) if self.choices_left > 0 else 1
        self.choices_left -= count > 1
        numbers = [name for name in scope if name[0] == "n"]
        is_guarded = count > 1 and bool(numbers) and self.draw(st.booleans())
        written = []
        for position in range(count):
            weight = self.one_of("", "", "[2] ", "[0.5] ", *(f"[{n} + 1] " for n in numbers))
            guard = ""
            if is_guarded:
                is_last = position == count - 1
                guard = self.one_of("else ", "") if is_last else f"if {self.one_of(*numbers)} > 0 "
            written.append(weight + guard + self.sequence(list(scope), depth))
        return " | ".join(written)

    def sequence(self, scope, depth):
        steps = []
        if not self.context_free and self.choices_left > 0 and self.draw(st.booleans()):
            self.choices_left -= 1
            scope.append(number := self.fresh("n"))
            steps.append(f"let {number} ~ between(0, 2)")
        else:
            number = None
        for _ in range(self.one_of(1, 2, 3)):
            steps.append(self.item(scope, depth))
            if not self.context_free and self.one_of(False, False, True):
                scope.append(self.fresh("x"))
                steps[-1] = self.one_of("{}:{}", "let {} ~ {}").format(scope[-1], steps[-1])
        if number and self.draw(st.booleans()):
            steps.insert(self.one_of(1, len(steps)), f"where {number} != 1")
        values = ["", "", ' -> "v"', " -> 1"]
        values += [f" -> {name}" for name in scope] + [f' -> "<{{{name}}} >"' for name in scope]
        return " ".join(steps) + self.one_of(*values)


@st.composite
def grammars(draw, context_free=False, words=WORDS):
    """With `context_free`: no bindings, arguments, guards, computed weights or `where`."""
    writer = _Writer(draw, context_free, words)
    start = f"start = {writer.alternatives([], depth=3)}"
    return "\n".join([start, *writer.rules]) + "\n"
