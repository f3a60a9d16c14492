"""`confscreen route`: accuracy against cost when a cheap model passes its least sure items on."""

import sys
from argparse import Namespace

from confscreen.analysis.routing.thresholds import find_routes
from confscreen.api.loading import load_trials, settings_of
from confscreen.core.json_and_csv import csv_text, json_text
from confscreen.report.text.routing import Prices, route_rows
from confscreen.report.text.terminal import print_routes


def execute(options: Namespace) -> int:
    settings, prices = settings_of(vars(options), prefix="--"), Prices.read(options.cost)
    cells = load_trials(options.files, vars(options))
    routes, unpaired = find_routes(cells, options.cheap, options.strong, settings, options.budget)
    print_routes(routes, unpaired, prices, words_only=options.format != "table")
    if options.format != "table":
        rows = [row for route in routes for row in route_rows(route, prices)]
        sys.stdout.write((csv_text if options.format == "csv" else json_text)(rows))
    return 0
