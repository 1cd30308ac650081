"""The dashboards, a module each."""

from dashboards.builder.boards import decisions, overview, pipeline, skills, tools

BOARDS = [overview.BOARD, tools.BOARD, decisions.BOARD, skills.BOARD, pipeline.BOARD]
