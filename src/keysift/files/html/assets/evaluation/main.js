// The script of the evaluation report.

import { makeSortable } from "../shared/sorting.js";
import { startList } from "../texts/list.js";
import { startCutFinder } from "./cut_finder.js";

startList();
startCutFinder();
for (const table of document.querySelectorAll("table")) if (table.matches(".sortable")) makeSortable(table);
