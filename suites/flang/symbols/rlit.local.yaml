requires: [flang-22-or-newer]
