"""Writes the code for items whose value is a list: repeats, `for` and `shuffle`."""

from collections.abc import Sequence

from attrs import evolve

from genc.compiler import ir
from genc.compiler.codegen.pieces import Piece, Value
from genc.compiler.codegen.text_analysis import Kind, widest
from genc.compiler.codegen.writer import Writer
from genc.dsl import limits


def emit_loop(writer: Writer, loop: ir.Repeat | ir.Each) -> Piece:
    code, pieces = writer.code, writer.pieces
    writer.is_straight = False
    target, turns, counts = _turns(writer, loop)
    items, values, length = code.assign("[]"), code.assign("[]"), code.assign("0")
    work_before = writer.work
    with code.aside() as body:
        item = pieces.settled(writer.piece(loop.item))
        code.add(f"{values}.append({pieces.value(item).code})")
        with code.aside() as between:
            separator = loop.separator and pieces.settled(writer.piece(loop.separator))
        form = widest(piece.form.without_value() for piece in (item, separator) if piece)
        longest = 2 * counts[-1] * (form.shape.longest + 1)

        def append(piece: Piece) -> None:
            code.add(f"{items}.append(({', '.join(pieces.pack(piece, form))}))")
            if longest > limits.CHARACTERS:
                code.add(f"{length} += len({pieces.text(piece)})")
                code.add(f"if {length} > {limits.CHARACTERS}: reserve_text({length})")

        # An empty item is dropped, and its separator with it.
        with code.block(f"if {pieces.text(item) if item.shape.may_be_empty else 'True'}"):
            if separator:
                with code.aside(between):
                    append(separator)
                code.nest(f"if {items}", between)
            append(item)
    writer.mark(loop.at if isinstance(loop, ir.Repeat) else loop.elements.at)
    work_per_turn, writer.work = writer.work - work_before, work_before
    if counts[-1] * work_per_turn <= 1000:
        writer.work += counts[-1] * work_per_turn
    else:
        code.add(f"spend(len({turns}) * {work_per_turn})")
    code.nest(f"for {target} in {turns}", body)
    shape = evolve(
        item.shape, may_be_empty=item.shape.may_be_empty or not counts[0], longest=longest
    )
    return evolve(writer.joiner.join_list(items, form, shape), value=Value(values, Kind.ANY))


def emit_shuffle(writer: Writer, shuffle: ir.Shuffle) -> Piece:
    code, pieces = writer.code, writer.pieces
    writer.is_straight = False
    items = [pieces.settled(writer.piece(item)) for item in shuffle.items]
    form = widest(item.form.without_value() for item in items)
    packed = "".join(f"({', '.join(pieces.pack(item, form))}), " for item in items)
    trace = None if writer.unit.mode == "plain" else "T"
    order = code.assign(f"shuffled([{packed}], below, {trace})")
    values = code.assign(f"[{', '.join(pieces.value(item).code for item in items)}]")
    shape = evolve(
        form.shape,
        may_be_empty=all(item.shape.may_be_empty for item in items),
        longest=sum(item.shape.longest + 1 for item in items),
    )
    return evolve(writer.joiner.join_list(order, form, shape), value=Value(values, Kind.ANY))


def _turns(writer: Writer, loop: ir.Repeat | ir.Each) -> tuple[str, str, Sequence[int]]:
    """What the loop binds, a name for what it goes through, and how many turns it can have."""
    unknown = range(limits.ELEMENTS + 1)
    if isinstance(loop, ir.Each):
        writer.bound |= {variable: Value(variable.code, Kind.ANY) for variable in loop.variables}
        return loop.target, writer.compute(loop.elements, "each({})"), unknown
    count = writer.pieces.value(writer.result(loop.count)).code
    match loop.count:
        case ir.Constant(int(turns)):
            return "_", writer.code.assign(f"range({turns})"), [turns]
        case ir.Between(origin) if site := writer.program.site_of.get(origin):
            return "_", writer.code.assign(f"range({count})"), writer.program.elements[site]
    writer.mark(loop.at)
    return "_", writer.code.assign(f"times({count})"), unknown
