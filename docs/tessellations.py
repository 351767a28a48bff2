"""Draws tessellations.png: python docs/tessellations.py"""

from pathlib import Path

import numpy as np
import shapely
from matplotlib.figure import Figure

import centroidal as cd


def outline(axes, diagram):
    for ring in shapely.get_rings(shapely.get_parts(diagram.to_shapely())):
        axes.plot(*shapely.get_coordinates(ring).T, color="#0072B2", linewidth=0.6)


figure = Figure(figsize=(13, 3.3), layout="constrained")
mesh, stipple, globe = figure.subplots(1, 3, width_ratios=(3, 3, 4))
seeds = cd.cvt(shapely.box(0, 0, 3, 2).difference(shapely.Point(1, 1).buffer(0.55)), 300, random_state=0)
outline(mesh, seeds.diagram)
mesh.plot(*seeds.sites.T, "k.", markersize=2)
dots = cd.cvt((-1.5, -1, 1.5, 1), 4000, density=lambda x, y: np.cos(4 * np.hypot(x, y)) ** 6, random_state=0).sites
stipple.plot(*dots.T, "k.", markersize=2)
places = np.random.default_rng(0).uniform((-75, -180), (75, 180), (40, 2))
outline(globe, cd.voronoi(places, metric="great_circle"))
globe.plot(*places.T[::-1], "k.", markersize=4)
for axes, title in zip((mesh, stipple, globe), ("Mesh seeds", "Stippling", "Cells on the globe"), strict=True):
    axes.set(aspect="equal", title=title)
    axes.set_axis_off()
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
