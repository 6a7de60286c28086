import pickle
from io import BytesIO

import genc
from genc.runtime.sampling.workers import write_in_parallel


def texts(block):
    return "".join(example.text for example in block).encode()


def test_output_larger_than_the_shared_memory_keeps_its_order():
    stream = genc.loads('start = between(1, 999) "{"a" * 450}"').stream(seed=1)
    write_in_parallel(stream, 50_100, 2, texts, out := BytesIO())
    assert out.getvalue() == texts(stream.take(50_100))


def test_a_stream_reaches_a_worker_that_is_not_forked():
    stream = genc.loads('start = "a"\nother = between(1, 999)').stream(seed=1, rule="other")
    assert pickle.loads(pickle.dumps(stream)).take(20) == stream.take(20)
