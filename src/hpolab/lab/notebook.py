"""What every notebook imports."""

from hpolab.analysis.trials import best_config, best_configs
from hpolab.lab.lab import Lab
from hpolab.lab.report import Report
from hpolab.study.queues import Plan

__all__ = ["Lab", "Plan", "Report", "best_config", "best_configs"]
