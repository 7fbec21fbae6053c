# A day of 48 readings with gaps in each row, from pyarrow's Parquet with Snappy to CSV.
# bench: {data: [unseen/meters], compare_as: {"kwh_.*": DOUBLE}}
version: 1
pipeline: meters

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/unseen/meters.parquet
      fields:
        meter: string
        day: date
        tariff: string
        kwh_0: float
        kwh_1: float
        kwh_2: float
        kwh_3: float
        kwh_4: float
        kwh_5: float
        kwh_6: float
        kwh_7: float
        kwh_8: float
        kwh_9: float
        kwh_10: float
        kwh_11: float
        kwh_12: float
        kwh_13: float
        kwh_14: float
        kwh_15: float
        kwh_16: float
        kwh_17: float
        kwh_18: float
        kwh_19: float
        kwh_20: float
        kwh_21: float
        kwh_22: float
        kwh_23: float
        kwh_24: float
        kwh_25: float
        kwh_26: float
        kwh_27: float
        kwh_28: float
        kwh_29: float
        kwh_30: float
        kwh_31: float
        kwh_32: float
        kwh_33: float
        kwh_34: float
        kwh_35: float
        kwh_36: float
        kwh_37: float
        kwh_38: float
        kwh_39: float
        kwh_40: float
        kwh_41: float
        kwh_42: float
        kwh_43: float
        kwh_44: float
        kwh_45: float
        kwh_46: float
        kwh_47: float

  - name: billed
    filter: tariff != "Nacht"

  - name: result
    write_csv:
      path: ${out}/meters.csv
