"""`centroidal demo`: the `fit` command on the UCI wine data, which scikit-learn ships."""

import csv
import tempfile
from collections import Counter
from pathlib import Path

from centroidal.cli import terminal


def run(folder: Path | None) -> None:
    """Write wine.csv, cluster it, and compare the clusters with the grapes, which the fit does not see."""
    print("178 Italian wines from three grapes, each with 13 chemical measurements (UCI; Forina et al.).")
    print("\n$ centroidal fit wine.csv -k 3 --out wine_clusters.csv", flush=True)
    with terminal.working(), tempfile.TemporaryDirectory() as scratch:
        from sklearn.datasets import load_wine

        from centroidal.estimators.tables import cluster_file
        from centroidal.files.output import replacing

        wine, place = load_wine(), folder or Path(scratch)
        grapes = ["ABC"[grape] for grape in wine.target]
        source, out = place / "wine.csv", place / "wine_clusters.csv"
        lines = [
            ["grape", *wine.feature_names],
            *([g, *row] for g, row in zip(grapes, wine.data.tolist(), strict=True)),
        ]
        with Path(scratch, "wine.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(lines)
        content = Path(scratch, "wine.csv").read_bytes()
        if source.exists() and source.read_bytes() != content:
            raise ValueError(f"{source} holds other data: choose another folder.")
        place.mkdir(parents=True, exist_ok=True)
        with replacing(source) as draft:
            draft.write_bytes(content)
        result = cluster_file(source, 3, out=out)
    terminal.show(result, folder and out, as_json=False)
    pairs = Counter(zip(result.labels.tolist(), grapes, strict=True))
    print("\nThe fit did not see the grapes. Wines of grapes A, B and C in each cluster:")
    for cluster in range(3):
        print(f"  cluster {cluster}: {', '.join(str(pairs[cluster, grape]) for grape in 'ABC')}")
