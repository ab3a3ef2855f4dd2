"""Finds peers and other programs, and measures what a run of one costs."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from outcomes import Missing
from service import Cost

HERE = Path(__file__).resolve().parent


def installed(name: str) -> str:
    # Debian keeps nginx off an ordinary user's PATH.
    if path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return path
    raise Missing(name)


def r_script(name: str, package: str) -> list[str]:
    """The command for a script of this folder, which needs that package."""
    rscript = installed("Rscript")
    if not subprocess.check_output([rscript, "-e", f"cat(system.file(package = '{package}'))"]):
        raise Missing(f"R's {package}")
    return [rscript, str(HERE / name)]


def measured(
    command: list[str], stdin: bytes = b"", folder: Path | None = None, environment: dict[str, str] | None = None
) -> tuple[bytes, Cost]:
    """The output and the cost. GNU time starts the program, because a child of ours would inherit our peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = [installed("time"), "--format=%U %S %M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        run = subprocess.run(timed, input=stdin, cwd=folder, env=environment, capture_output=True)
        seconds = time.perf_counter() - start
        if run.returncode:
            raise RuntimeError(f"{Path(command[0]).name} exited with {run.returncode}: {run.stderr.decode()[-250:]}")
        user, system, peak_kib = map(float, usage.read().split())
    return run.stdout, Cost(seconds, user + system, peak_kib / 1024)
