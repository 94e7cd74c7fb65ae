"""Runs a command in VTE, the terminal of GNOME and Xfce.

Each line of the input is JSON: a string to type, or a size as [columns, rows].
After each change, one line of output has the rows of the scrollback and the screen.
"""

import json
import os
import sys

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Vte", "2.91")
from gi.repository import GLib, Gtk, Vte


def report(terminal):
    rows, columns = terminal.get_vadjustment(), terminal.get_column_count()
    text = [
        terminal.get_text_range(row, 0, row, columns)[0].rstrip()
        for row in range(int(rows.get_lower()), int(rows.get_upper()))
    ]
    print(json.dumps(text), flush=True)


def obey(channel, _condition):
    line = channel.readline()
    if not line:
        os._exit(0)  # The command gets a hangup.
    order = json.loads(line)
    if isinstance(order, str):
        terminal.feed_child(order.encode())
    else:
        terminal.set_size(*order)
    return True


terminal = Vte.Terminal(scrollback_lines=1000, vadjustment=Gtk.Adjustment())
terminal.set_size(int(sys.argv[1]), int(sys.argv[2]))
terminal.connect("contents-changed", report)
terminal.spawn_sync(Vte.PtyFlags.DEFAULT, None, sys.argv[3:], None, GLib.SpawnFlags.SEARCH_PATH, None, None)
GLib.io_add_watch(GLib.IOChannel(0), GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, obey)
GLib.MainLoop().run()
