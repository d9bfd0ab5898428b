// Etherfold stands in for "etherfold build" in tests. The package of the same name describes it.
package main

import "github.com/efgit/efgit/internal/testkit/etherfold"

func main() { etherfold.Main() }
