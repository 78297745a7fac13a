"""Every forest of Cheung et al.'s space, and the optimizers ranked on them. Notebook 05."""
