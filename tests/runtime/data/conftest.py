import pytest


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save
