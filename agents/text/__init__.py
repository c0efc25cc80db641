"""Any function from text to text as an agent, such as a language model."""

from trefliki.agents.text.agent import TextAgent, prompt_for, read_move, text_agent

__all__ = ["TextAgent", "prompt_for", "read_move", "text_agent"]
