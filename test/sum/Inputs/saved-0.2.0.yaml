---
header:
  profile-version: 1
  binary-name: "same"
  binary-build-id: "01234567"
  profile-flags: [ lbr ]
  profile-origin: "zbrs"
  profile-events: ""
  dfs-order: false
  hash-func: xxh3
functions:
  - name: "_start"
    fid: 1
    hash: 0x5339fd25a123748b
    exec: 0
    nblocks: 3
    blocks:
      - bid: 0
        insns: 1
        hash: 0xbe0043ec5fc00000
        succ: [ { bid: 1, cnt: 0 } ]
      - bid: 1
        insns: 3
        hash: 0xe788768eb3f60005
        calls: [ { off: 0x0, fid: 2, cnt: 6000 } ]
        succ: [ { bid: 1, cnt: 5999 }, { bid: 2, cnt: 0 } ]
  - name: "choose"
    fid: 2
    hash: 0x411d83634cd5cfb
    exec: 6000
    nblocks: 3
    blocks:
      - bid: 0
        insns: 2
        hash: 0x630038ecea2d0000
        exec: 6000
        succ: [ { bid: 2, cnt: 6000 }, { bid: 1, cnt: 0 } ]
      - bid: 2
        insns: 2
        hash: 0x4c07bad9480010
...
# zbrs-fdata d50594f6e4f7f7-a55f197b86043775 88
# eJwzVIgvLkksKlEwVTBUSM7Izy9OVTAAQjMDAwMuQ5hksoIhQp2BgqmlpSUXXLkRQqchXCsARigX
# mw==
