"""Public and participants’ pages."""
