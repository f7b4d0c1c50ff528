# The gallery trains jq on this filter.
map(select(.active))
| (group_by(.name) | map({(.[0].name): (map(.tags | length) | add)}) | add | to_entries | max_by(.value)),
  (map(.tags |= map(. * 2)) | sort_by(-.id) | .[:20] | tojson | length)
