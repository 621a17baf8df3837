"""Makes `python3 -m rocpd` run rocscope's `rocpd` command. AMD's Python interface is not here."""
