# These need no Spark, since the notebook has a stand-in.
pipeline: Nightly
cases:
  - name: only paid orders count
    given:
      activities:
        Refine: { output: { result: { exitValue: "2" } } }
      sql:
        Lake: >
          SELECT * INTO orders
          FROM (VALUES ('Mill Café', 5.50, 'paid'), ('Mill Café', 9.00, 'cancelled')) o (Customer, Amount, Status)
    expect:
      tables:
        Sales/dbo.Revenue: [{ Customer: Mill Café, Orders: 1, Revenue: 5.50 }]
      activities:
        Tell: { input: { to: developers@example.com, subject: "Nightly: 2 orders" } }

  - name: a notebook that fails leaves the warehouse alone
    given:
      activities:
        Refine: { fail: The capacity is paused. }
    expect:
      status: Failed
      tables:
        Sales/dbo.Revenue: []
