pipeline: LoadPrices
cases:
  - name: the first run loads every price
    expect:
      tables:
        ls_warehouse/ods.prices:
          - { item_id: 1, item: Rye loaf, price: 4.20 }
          - { item_id: 2, item: Baguette, price: 2.10 }
          - { item_id: 3, item: Brioche, price: 5.50 }
    runTwice:
      tables: [ls_warehouse/ods.prices, ls_warehouse/ods.price_history, ls_warehouse/etl.marks]

  - name: the history has each change, and the prices only the last
    given:
      sql:
        ls_source: { from: ../sql/new_rows.sql }
    expect:
      activities:
        CopyChanges: { output: { rowsCopied: 7 } }
      tables:
        ls_warehouse/ods.prices:
          - { item_id: 1, price: 4.60 }
          - { item_id: 2, price: 2.10 }
          - { item_id: 4, price: 1.30 }
