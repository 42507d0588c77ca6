pipeline: Land
cases:
  - name: a second run adds no row
    expect:
      files:
        Lake/Tables/order_changes: [{ OrderId: 1 }, { OrderId: 2 }, { OrderId: 3 }]
    runTwice:
      files: [Lake/Tables/order_changes]
