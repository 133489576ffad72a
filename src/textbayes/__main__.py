"""`python -m textbayes` is the `textbayes` command."""

from textbayes.cli import main

main()
