"""Makes unmodified configs see a variant's triple as their target."""

from __future__ import annotations

from typing import Any


def pin(lit: Any, triple: str) -> None:
    """Site configs assign `target_triple` just before it is read, so assignments must do nothing."""
    lit.TestingConfig.TestingConfig.target_triple = property(lambda _: triple, lambda _, __: None)


def announce(config: Any, triple: str) -> None:
    """`lit.llvm` has done this already; other configs have no `target=` feature, or a fixed one."""
    others = {name for name in config.available_features if not str(name).startswith("target=")}
    config.available_features = others | {f"target={triple}"}
