"""`centroidal demo`: the `fit` command on real data, and a report."""

from collections import Counter
from pathlib import Path

from centroidal.cli import terminal


def run(folder: Path) -> None:
    """Write wine.csv, cluster it, and compare the clusters with the grapes, which the fit does not see."""
    print("178 Italian wines from three grapes, each with 13 chemical measurements (UCI; Forina et al.).")
    print("\n$ centroidal fit wine.csv -k 3 --out wine_clusters.csv", flush=True)
    source, out, report = folder / "wine.csv", folder / "wine_clusters.csv", folder / "report.html"
    with terminal.working():
        from centroidal.jobs import demo
        from centroidal.jobs.fitting import fit_file

        folder.mkdir(parents=True, exist_ok=True)
        grapes = demo.write_wines(source)
        demo.write_tour(report, result := fit_file(source, 3, out=out))
    terminal.show_fit(result.summary, as_json=False)
    pairs = Counter(zip(result.model.estimator.labels_.tolist(), grapes, strict=True))
    print("\nThe fit did not see the grapes. Wines of grapes A, B and C in each cluster:")
    for cluster in range(3):
        print(f"  cluster {cluster}: {', '.join(str(pairs[cluster, grape]) for grape in 'ABC')}")
    print(f"\nOpen {report} in a browser for k-means, its cells, k-center and the rings.", flush=True)
    terminal.conclude([], source, out, report)
