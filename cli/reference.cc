// Prints docs/commands.md.

#include <iostream>

#include "cli/help.h"

int main() { std::cout << ranktap::cli::Reference(); }
