# Writes the input on which the gallery trains jq.
range(60000) | {id: ., name: "user \(. % 977)", active: (. % 3 > 0), tags: [range(. % 7)]}
