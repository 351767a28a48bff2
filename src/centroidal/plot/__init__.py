"""Pictures. Each function draws on `ax`, or on a new figure, and returns the Axes."""

from centroidal.plot.curves import choose_k, costs, radii
from centroidal.plot.diagrams import cells, voronoi
from centroidal.plot.lessons import animate, lift, step
from centroidal.plot.models import balls, clusters, walls

__all__ = ["animate", "balls", "cells", "choose_k", "clusters", "costs", "lift", "radii", "step", "voronoi", "walls"]
