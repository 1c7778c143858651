from pathlib import Path

from historian.agents.graph import build_graph


def test_the_architecture_guide_draws_the_real_graph():
    drawing = build_graph().get_graph().draw_mermaid(with_styles=False).replace("\t", "  ")
    guide = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    assert f"```mermaid\n{drawing}```" in guide, "Run `python docs/generate.py`."
