"""The wheel holds all of genc and nothing else, and runs a spec outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "src/genc": "genc",
    "dsl": "genc/dsl",
    "compiler": "genc/compiler",
    "runtime": "genc/runtime",
}


def test_a_wheel_built_without_symlinks_is_whole_and_runs(tmp_path):
    checkout, site = tmp_path / "checkout", tmp_path / "site"

    def unwanted(folder, names):
        return [name for name in names if name == "__pycache__" or Path(folder, name).is_symlink()]

    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, checkout / folder, ignore=unwanted)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    expected = {
        f"{package}/{path.relative_to(checkout / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (checkout / folder).rglob("*")
        if path.is_file()
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"],
        cwd=checkout,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(checkout.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)
    script = "import genc; print(genc.__file__, genc.load('a.gen').sample(1)[0].text)"
    (tmp_path / "a.gen").write_text('use std.augment\nstart = "hi"')
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(site / "genc/__init__.py"), "hi"], done.stderr
