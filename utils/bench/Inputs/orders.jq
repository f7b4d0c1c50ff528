# The gallery times jq on this filter.
reduce (inputs | .city as $city | .lines[] | {city: $city, item, sum: (.count * .price)}) as $line
  ({}; .["\($line.city)/\($line.item | ltrimstr("sku") | tonumber % 10)"] += $line.sum)
| with_entries(.key |= ascii_downcase)
