"""The wheel as a user meets it: built from the sdist, installed elsewhere, and run without privileges."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

import app.main  # noqa: F401  (loads the libraries whose bytecode is lent)
from app.config import Settings
from app.local import account
from app.local.services import INSTALLATION, install_services
from solver.kernels import jit
from tests.stack.launcher import paste, serving

ROOT = Path(__file__).parents[2]
PACKAGES = ["app", "migrations", "netlasso", "solver", "worker"]


def uv(*arguments, **env):
    command = [Path(sys.executable).with_name("uv"), "--quiet", *arguments]
    # It would contradict an option, whatever its value.
    inherited = {name: value for name, value in os.environ.items() if name != "UV_COMPILE_BYTECODE"}
    subprocess.run(command, cwd=ROOT, env=inherited | env, check=True)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--python", sys.executable, "--out-dir", folder)
    return folder


def test_the_archives_hold_the_source_and_nothing_stray(dist):
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    source = {str(path.relative_to(ROOT)) for path in files if path.parent.name != "__pycache__"}
    with zipfile.ZipFile(*dist.glob("*.whl")) as wheel, tarfile.open(*dist.glob("*.tar.gz")) as sdist:
        in_wheel, in_sdist = wheel.namelist(), {name.partition("/")[2] for name in sdist.getnames()}
    assert {name for name in in_wheel if ".dist-info/" not in name} == source
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in in_wheel)
    assert in_sdist == source | {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}

    in_image = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {name.partition("/")[0] for name in in_sdist} - set(in_image) == {".gitignore", "PKG-INFO"}


def unprivileged_python():
    """Root's own interpreter often lies in its home, where nobody else can run it."""
    for python in (Path(sys.executable).resolve(), shutil.which("python3", path=os.defpath)):
        if python and subprocess.run(["test", "-x", python], **account.process_options()).returncode == 0:
            return python
    pytest.fail(f"This test needs a Python that the user '{account.UNPRIVILEGED_USER}' can run.")


def install(dist, venv):
    """With the locked runtime dependencies alone, so that an import of any other package fails."""
    only_runtime = ["--locked", "--no-dev", "--no-install-project", "--no-compile-bytecode"]
    uv("sync", *only_runtime, "--python", unprivileged_python(), UV_PROJECT_ENVIRONMENT=str(venv))
    uv("pip", "install", "--python", venv, "--no-deps", "--no-compile-bytecode", *dist.glob("*.whl"))
    [site_packages] = venv.glob("lib/*/site-packages")
    return site_packages


def lend_kernels(site_packages, cache):
    """Spare a minute of compiling. Numba files kernels under the path of their source's folder."""
    ours = Path(jit._CACHE_FOLDER)
    subfolder = UserProvidedCacheLocator.get_suitable_cache_subpath
    for source in (ROOT / "solver").rglob("__init__.py"):
        if (compiled := ours / subfolder(source)).exists():
            shutil.copytree(compiled, cache / ours.name / subfolder(site_packages / source.relative_to(ROOT)))


def lend_bytecode(site_packages, cache):
    """Spare each process the compiling of the libraries that this one has loaded. Python checks each file."""
    ours = Path(sysconfig.get_path("purelib"))
    for module in list(sys.modules.values()):
        compiled = Path(inspect.getattr_static(module, "__cached__", None) or "")
        if compiled.is_relative_to(ours) and compiled.exists():
            source = site_packages / compiled.parents[1].relative_to(ours)
            (folder := cache / source.relative_to("/")).mkdir(parents=True, exist_ok=True)
            shutil.copy(compiled, folder)


def new_home(home, site_packages):
    account.private_folder(home)
    lend_kernels(site_packages, home / "kernels")
    lend_bytecode(site_packages, home / "bytecode")
    (home / "programs").mkdir()
    (home / "programs" / INSTALLATION).symlink_to(install_services(Settings()).parent)
    # Packages of the user's own, in the working directory, that bear the names of ours.
    for package in PACKAGES:
        (home / package).mkdir()
        (home / package / "__init__.py").write_text("raise SystemExit('This is not netlasso.')")
    owner = home.stat()
    for path in home.rglob("*"):
        os.lchown(path, owner.st_uid, owner.st_gid)
    return {
        "HOME": str(home),
        "NUMBA_CACHE_DIR": str(home / "kernels"),
        "NETLASSO_PROGRAMS_DIR": str(home / "programs"),
        # Compiling only what is imported, once, is quicker than compiling the whole installation.
        "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
    }


@pytest.mark.thorough
def test_the_installed_wheel_serves_its_demo_and_pages(dist, folder):
    venv, home = folder / "venv", folder / "home"
    options = account.process_options() | {"cwd": home}
    options["env"] |= new_home(home, install(dist, venv))

    with serving(home, "--demo", program=venv / "bin" / "netlasso", options=options) as launcher:
        assert paste(launcher.curl_line) == pytest.approx(520e3, rel=0.1)
        assert launcher.child("worker").uids().effective != 0
        for page in ("/docs", "/"):
            html = launcher.get(page).raise_for_status().text
            assets = re.findall(r'<(?:script|link)\b[^>]* (?:src|href)="(?!data:)/?([^"]+)"', html)
            assert assets
            for asset in assets:
                assert launcher.get(f"/{asset}").raise_for_status().content
        assert launcher.get("/static/plotly.min.js").raise_for_status().content
