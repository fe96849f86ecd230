# Pools, cost and prices.

no-pools:
  run: pools --pool-label example.test/pool -f cluster.json
  expect: {severity: warning}

unpriced:
  run: cost -f cluster.json
  expect: {severity: warning}

price-unused:
  run: cost --prices - -f cluster.json
  stdin: "item,hourly\npool/odl,1\n"
  expect: {severity: warning}

autopilot-rejects:
  run: cost autopilot --region us-central1 -o json -f cluster.json
  objects:
    - {pod: web-0, cpu: '1000'}
  expect: {severity: warning}

no-usage:
  run: cost autopilot --usage --region us-central1 -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: warning}

rate-left-out:
  run: prices update --api-key key --endpoint $CATALOG
  catalog: [{sku: Autopilot Arm Pod CPU (r1), unit: h}, {sku: Nvidia L4 GPU running in X, unit: fortnight}]
  expect: {severity: warning}

no-credentials:
  run: prices update --endpoint $CATALOG
  expect: {status: 2}

catalog-refused:
  run: prices update --api-key key --endpoint $CATALOG
  catalog: [{refuse: 403}]
  expect: {status: 1}

invalid-catalog:
  run: prices update --api-key key --endpoint $CATALOG
  catalog: [{sku: Tea, unit: h}, {sku: Coffee, unit: h}]
  expect: {status: 1}

unwritable-file:
  run: prices update --api-key key --endpoint $CATALOG no-such-folder/prices.csv
  catalog: [{sku: Autopilot Arm Pod CPU (r1), unit: h}, {sku: Nvidia L4 GPU running in X, unit: h}]
  expect: {status: 1}

invalid-prices:
  run: cost --prices - -f cluster.json
  stdin: "item,hourly\npool/old,cheap\n"
  expect: {status: 2}

invalid-discount:
  run: cost --discount 150 -f cluster.json
  expect: {status: 2}
