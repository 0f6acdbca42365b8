"""How Sphinx builds the manual: `make docs`."""

project = "tdgym"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", "tdgym", False
default_role = "literal"  # so that docstrings can quote code as Markdown does
myst_heading_anchors = 3
autodoc_typehints, autodoc_member_order = "none", "bysource"
autodoc_preserve_defaults = napoleon_use_ivar = True
nb_execution_timeout, nb_execution_in_temp, nb_execution_raise_on_error = 900, True, True
nb_output_stderr = "remove"
