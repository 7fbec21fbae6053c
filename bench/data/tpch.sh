mkdir -p tpch
