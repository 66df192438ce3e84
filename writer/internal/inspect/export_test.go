package inspect

// AskForNumber is ask, for tests that need a writer and so cannot be in this package.
var AskForNumber = ask[int64]
