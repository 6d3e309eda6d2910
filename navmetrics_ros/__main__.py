"""`python -m navmetrics_ros` is the `navmetrics` command."""

from navmetrics_ros.cli.main import main

if __name__ == "__main__":
    main(prog_name="navmetrics")
