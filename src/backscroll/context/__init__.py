"""What a model is shown: the system prompt, recalled and recent messages, and the current one."""

from backscroll.context.builder import ContextBuilder
from backscroll.context.layout import Context, Layout
from backscroll.context.material import Material, Reach
from backscroll.context.reasons import explain

__all__ = ["Context", "ContextBuilder", "Layout", "Material", "Reach", "explain"]
