requires: [bbc-22-or-newer]
