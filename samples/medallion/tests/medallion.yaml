# These need no Spark, since each notebook has a stand-in.
pipeline: Medallion
cases:
  - name: the report has what the gold notebook gave back
    given:
      activities:
        DatabricksNotebook: { output: { runOutput: { customers: 2, revenue: "225.75" } } }
    expect:
      files:
        ls_lake/landing/orders.parquet: [{ OrderId: 1 }, { OrderId: 2 }, { OrderId: 3 }]
      tables:
        ls_sql/dbo.Report: [{ Customers: 2, Revenue: 225.75 }]

  - name: a notebook that fails leaves the report alone
    given:
      activities:
        Bronze: { fail: The cluster is gone. }
    expect:
      status: Failed
      message: The cluster is gone.
      tables:
        ls_sql/dbo.Report: []
