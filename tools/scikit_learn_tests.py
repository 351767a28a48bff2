"""python tools/scikit_learn_tests.py: run the installed scikit-learn's own tests on Centroidal's classes.

It fails if one of them fails that docs/from-scikit-learn.md does not name, as a deliberate difference.
"""

import re
import sys
import tempfile
from pathlib import Path

import pytest
import sklearn.cluster
import sklearn.mixture

import centroidal

PAGE = Path(__file__).parent.parent / "docs" / "from-scikit-learn.md"
MODULES = [
    "cluster.tests.test_k_means",
    "cluster.tests.test_spectral",
    "mixture.tests.test_gaussian_mixture",
    "mixture.tests.test_mixture",
]
REPLACED = {
    sklearn.cluster: ["KMeans", "MiniBatchKMeans", "SpectralClustering", "kmeans_plusplus"],
    sklearn.mixture: ["GaussianMixture"],
}


class Outcomes:
    def __init__(self):
        self.passed, self.failed = 0, {}

    def pytest_runtest_logreport(self, report):
        self.passed += report.passed and report.when == "call"
        if report.failed:
            name = re.search(r"::(\w+)", report.nodeid)[1].removeprefix("test_")
            self.failed.setdefault(name, []).append(report.longrepr.reprcrash.message)


def main():
    for module, names in REPLACED.items():
        vars(module).update({name: getattr(centroidal, name) for name in names})
    outcomes, folder = Outcomes(), Path(sklearn.__file__).parent
    with tempfile.TemporaryDirectory() as empty:
        (settings := Path(empty, "pytest.ini")).write_text("[pytest]\n")
        files = [str(folder / f"{module.replace('.', '/')}.py") for module in MODULES]
        options = ["-q", "--no-summary", "--disable-warnings", "-p", "no:cacheprovider", "--import-mode=importlib"]
        pytest.main([*files, *options, "-c", str(settings), "--rootdir", str(folder)], [outcomes])
    last_cells = " ".join(re.findall(r"(?m)\|([^|]*)\|$", PAGE.read_text(encoding="utf-8")))
    unlisted = outcomes.failed.keys() - re.findall(r"`(\w+)`", last_cells)
    for name in sorted(unlisted):
        for message in dict.fromkeys(" ".join(message.split())[:230] for message in outcomes.failed[name][:40]):
            print(f"test_{name}: {message}")
    print(f"{outcomes.passed} passed. {len(outcomes.failed)} tests differ, of which {len(unlisted)} are not listed.")
    return int(bool(unlisted) or not outcomes.passed)


if __name__ == "__main__":
    sys.exit(main())
