# Writes the input on which the gallery times jq.
range(30000)
| {order: "o-\(.)", city: ["Oslo", "Lima", "Pune", "Graz"][. % 4],
   lines: [range(1 + . % 5) as $i | {item: "sku\((. * 7 + $i) % 300)", count: ($i + 1), price: (. % 90 + 0.5)}]}
