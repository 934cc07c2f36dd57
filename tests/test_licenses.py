"""Every package that netlasso needs to run, directly or not, has a license that suits Apache-2.0."""

import re
from importlib.metadata import Distribution, distribution

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# SPDX names, then the spellings of packages that do not use them yet.
PERMISSIVE = {
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "CNRI-Python", "ISC", "MIT"),
    *("PSF-2.0", "Zlib", "Apache-2.0 WITH LLVM-exception"),
    *("Apache Software License", "BSD License", "MIT License"),
}
# These terms bind the library's own files, not a program that imports it. The manual names each.
WEAK_COPYLEFT = {
    "certifi": {"Mozilla Public License 2.0 (MPL 2.0)", "MPL-2.0"},
    "psycopg": {"LGPL-3.0-only"},
    "psycopg-binary": {"LGPL-3.0-only"},
    "tqdm": {"MPL-2.0", "MPL-2.0 AND MIT"},
}


def runtime_packages():
    seen, waiting = set(), [("netlasso", "")]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        for needed in map(Requirement, distribution(name).requires or []):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(needed.name), each) for each in ("", *needed.extras)]
    return {name for name, _ in seen}


def unfit_licenses(package):
    """Even where a package offers a choice, each license counts, so that a person looks at it."""
    metadata = package.metadata
    if expression := metadata.get("License-Expression"):
        named = {part.strip("()") for part in re.split(" AND | OR ", expression)}
    else:
        classifiers = [line.split(" :: ") for line in metadata.get_all("Classifier", [])]
        named = {parts[-1] for parts in classifiers if parts[0] == "License"} or {metadata.get("License")}
    return named - PERMISSIVE - WEAK_COPYLEFT.get(canonicalize_name(package.name), set())


def test_every_runtime_package_has_a_fit_license():
    names = runtime_packages()
    assert {"psycopg-binary", "certifi"} <= names
    assert "pytest" not in names
    assert {name: unfit for name in names if (unfit := unfit_licenses(distribution(name)))} == {}


@pytest.mark.parametrize(
    ("header", "unfit"),
    [
        ("License-Expression: MIT AND (GPL-3.0-only OR ISC)", "GPL-3.0-only"),
        ("License-Expression: LGPL-3.0-only", "LGPL-3.0-only"),
        ("Classifier: License :: Other/Proprietary License", "Other/Proprietary License"),
        ("License: AGPL", "AGPL"),
        ("Summary: It names no license.", None),
    ],
)
def test_other_licenses_are_noticed(tmp_path, header, unfit):
    (tmp_path / "METADATA").write_text(f"Name: newcomer\n{header}\n")
    assert unfit_licenses(Distribution.at(tmp_path)) == {unfit}
