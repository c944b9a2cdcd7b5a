"""The five papers' methods. Only `registry` may be imported without torch."""
